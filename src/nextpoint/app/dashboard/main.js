// Shows the page that the address names.

import { UNAUTHORIZED } from "./lib/api.js";
import { fill, setText } from "./lib/dom.js";
import { warn } from "./lib/notices.js";
import { loadSession, may, session } from "./lib/session.js";
import { followTheme, switchTheme } from "./lib/theme.js";
import { campaignPage } from "./pages/campaign.js";
import { createPage } from "./pages/create.js";
import { listPage } from "./pages/list.js";
import { signIn, signInPage } from "./pages/sign-in.js";

let leaving = new AbortController();

/** A page is made by a function of a signal that aborts when the user leaves. */
function show(makePage) {
  leaving.abort();
  leaving = new AbortController();
  const { title, heading, content } = makePage(leaving.signal);
  document.title = `${title} · nextpoint`;
  warn("");
  fill(document.querySelector("#heading"), heading);
  fill(document.querySelector("main"), content);
  document.querySelector("main [autofocus]")?.focus();
}

function nameToken(text) {
  setText(document.querySelector("#token"), text);
}

function askForToken(problem) {
  nameToken("");
  show(() => signInPage(route, problem));
}

async function route() {
  const [, place, token] = location.hash.match(/^#?(.*?)(?:&?token=(.*))?$/);
  if (token !== undefined) {
    history.replaceState(null, "", place ? `#${place}` : location.pathname);
    try {
      await signIn(token);
    } catch (error) {
      return askForToken(error.message);
    }
  }
  const address = location.hash;
  const isSignedIn = await loadSession();
  if (location.hash !== address) return;
  if (!isSignedIn) return askForToken("");
  nameToken(session.name === "owner" ? "" : `${session.name} (${session.role})`);
  const name = place.match(/^\/campaigns\/([\w.-]+)$/)?.[1];
  if (name) show((signal) => campaignPage(name, signal));
  else show(place === "/new" && may("owner") ? createPage : listPage);
}

followTheme();
document.querySelector("#theme").onclick = switchTheme;
addEventListener("hashchange", route);
addEventListener(UNAUTHORIZED, () => askForToken(""));
route();

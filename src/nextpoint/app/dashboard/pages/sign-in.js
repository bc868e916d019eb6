// Trading the token for a cookie, which scripts cannot read.

import { call } from "../lib/api.js";
import { h, labelled } from "../lib/dom.js";
import { form } from "../forms/form.js";

export function signIn(token) {
  const sendable = token.trim().replace(/[^!-~]/g, "?");
  return call("POST", "session", { headers: { Authorization: `Bearer ${sendable}` } });
}

export function signInPage(onSignedIn, problem) {
  const token = h("input", { type: "password", autocomplete: "off", autofocus: true });
  const send = () => signIn(token.value).then(onSignedIn);
  const content = h(
    "div",
    { class: "page narrow card" },
    h("h1", {}, "Sign in"),
    h(
      "p",
      {},
      "Paste the token that you were given. On the server's computer, ",
      h("code", {}, "nextpoint token"),
      " prints its own.",
    ),
    form("Sign in", send, labelled("Token", token), problem),
  );
  return { title: "Sign in", content };
}

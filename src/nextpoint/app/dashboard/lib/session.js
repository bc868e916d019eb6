// Whose token the page has. It only decides what is offered: the server enforces the role.

import { call } from "./api.js";

const ROLES = ["viewer", "instrument", "owner"];

export const session = { name: "owner", role: "owner", campaigns: null };

/** Return whether the browser is signed in. Each page tells of any other trouble itself. */
export async function loadSession() {
  try {
    Object.assign(session, await call("GET", "session", { seconds: 5 }));
    return true;
  } catch (error) {
    return error.status !== 401;
  }
}

export function may(role) {
  return ROLES.indexOf(session.role) >= ROLES.indexOf(role);
}

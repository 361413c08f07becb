// Calls the console's server. client/web_console/sign_in.h explains the token.

const TOKEN = "cleave-token";

/** Moves the token from the link into storage, so that it does not stay in the address bar. */
export function signIn() {
  const token = new URLSearchParams(location.search).get("token");
  if (token === null) return;
  localStorage.setItem(TOKEN, token);
  history.replaceState(null, "", `/${location.hash}`);
}

/** The server answers any query but the link's with its page for signing in. */
export function signOut() {
  localStorage.removeItem(TOKEN);
  location.replace("/?signed-out");
}

/**
 * Rejects with an error whose message is for the owner.
 * @template {keyof Calls} Name
 * @param {Name} name
 * @param {Calls[Name][0]} args
 * @returns {Promise<Calls[Name][1]>}
 */
export async function call(name, args) {
  const response = await fetch(`/api/${name}`, {
    method: "POST",
    headers: {
      Authorization: `Bearer ${localStorage.getItem(TOKEN)}`,
      "Content-Type": "application/json",
    },
    body: JSON.stringify(args),
  }).catch(() => {
    throw new Error("The console has stopped. Run `cleave console` again, and open its new link.");
  });
  const result = await response.json();
  if (response.status === 401) location.replace("/?signed-out");
  if (!response.ok) throw new Error(result.error);
  return result;
}

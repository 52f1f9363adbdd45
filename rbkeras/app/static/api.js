// Talking to rbkeras. An address without a leading slash is one of the open study's.

export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export function address(path, query = {}) {
  const given = new URLSearchParams(Object.entries(query).filter(([, value]) => value != null)).toString();
  return `${path.startsWith("/") ? "" : `${location.pathname}api/`}${path}${given && `?${given}`}`;
}

export async function request(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw new Refusal("rbkeras has stopped. Start it again.", 0);
  });
  if (response.ok) return response;
  const answer = await response.json().catch(() => ({ error: `rbkeras failed (${response.statusText}).` }));
  throw new Refusal(answer.error, response.status);
}

export const get = async (path, query) => (await request(address(path, query))).json();

export async function post(path, body, query) {
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  return (await request(address(path, query), options)).json();
}

// The cookie holds the token now. Without it, an address can be copied or kept as a bookmark.
if (location.search) history.replaceState(null, "", location.pathname + location.hash);

export const vocabulary = await get("/api/vocabulary");

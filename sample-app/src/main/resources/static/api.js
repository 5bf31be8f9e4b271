import { sentence } from "./dom.js";

/** Gets JSON, or posts a body. An error has plain words, and says whether asking again may help. */
export async function call(path, body, cancelled = new AbortController().signal) {
  const post = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  let response, answer;
  try {
    response = await fetch(path, { ...post, signal: AbortSignal.any([cancelled, AbortSignal.timeout(15_000)]) });
    answer = await response.json();
  } catch {
    throw failure("This page's member does not answer.", true);
  }
  if (response.ok) return answer;
  const reason = answer.detail ?? `this page's member answered with error ${response.status}`;
  throw failure(sentence(reason), response.status === 503);
}

const failure = (message, temporary) => Object.assign(new Error(message), { temporary });

// The page's calls to the API. Each takes a signal that cancels it.

let token = "";
const headers = () => (token ? { Authorization: `Bearer ${token}` } : {});

export function setToken(value) {
  token = value;
}

export class Refused extends Error {
  constructor(status, body) {
    super(typeof body?.detail === "string" ? body.detail : `The server answered with status ${status}.`);
    this.status = status;
  }
}

export const pause = (seconds) => new Promise((resolve) => setTimeout(resolve, 1000 * seconds));

export async function get(path, signal) {
  const response = await fetch(`/v1/jobs/${path}`, { headers: headers(), signal });
  if (!response.ok) throw new Refused(response.status, await response.json().catch(() => null));
  return response;
}

export function forget(id) {
  // If this fails, the job expires by itself.
  fetch(`/v1/jobs/${id}`, { method: "DELETE", headers: headers(), keepalive: true }).catch(() => {});
}

// Unlike fetch, XMLHttpRequest tells how much has been sent.
export function upload(file, signal, onProgress) {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const request = new XMLHttpRequest();
    request.open("POST", "/v1/jobs?evidence=true");
    request.responseType = "json";
    for (const [name, value] of Object.entries(headers())) request.setRequestHeader(name, value);
    request.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    request.onload = () =>
      request.status === 202 ? resolve(request.response) : reject(new Refused(request.status, request.response));
    request.onerror = request.onabort = () =>
      reject(new Error("It could not be sent. Check that it is a file, not a folder, and that facetell is running."));
    signal.addEventListener("abort", () => request.abort());
    const form = new FormData();
    form.append("file", file);
    request.send(form);
  });
}

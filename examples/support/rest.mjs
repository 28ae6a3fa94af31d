/** A function that calls a JSON API. It throws if the API reports an error, and tells `onReply` of every reply. */
export function restClient(baseUrl, headers, onReply = () => {}) {
  return async (method, path, body) => {
    const response = await fetch(baseUrl + path, {
      method,
      headers: { ...headers, 'content-type': 'application/json' },
      body: body && JSON.stringify(body),
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path} answered ${response.status}: ${text.slice(0, 300)}`);
    const reply = text.trim() ? JSON.parse(text) : null;
    onReply({ request: `${method} ${path}`, status: response.status, reply });
    return reply;
  };
}

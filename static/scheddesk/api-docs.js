// The browser for the API. "Try it out" acts as the person who is logged in, unless a token is given.
const docs = document.getElementById("docs");

SwaggerUIBundle({
  domNode: docs,
  url: docs.dataset.schema,
  docExpansion: "none",
  validatorUrl: null,
  // Highlighting writes style attributes, which the content security policy refuses.
  syntaxHighlight: false,
  requestInterceptor(request) {
    if (request.method && request.method !== "GET") request.headers["X-CSRFToken"] = docs.dataset.csrf;
    return request;
  },
});

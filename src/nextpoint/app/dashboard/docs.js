// The API reference. Left to itself, Swagger would send the schema to a public validator.

const schema = await (await fetch("openapi.json")).json();
// Only the browser knows the folder that a proxy serves this under.
const servers = [{ url: new URL(".", location).href.slice(0, -1) }];

SwaggerUIBundle({
  spec: { ...schema, servers },
  dom_id: "#reference",
  deepLinking: true,
  validatorUrl: null,
});

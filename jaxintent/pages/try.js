const byId = (id) => document.getElementById(id);
let latest = 0;

// Strings are appended as text nodes, never as HTML.
function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

// Duckling's value, with its unit.
function valueOf(info) {
  if (info.type === "interval") return [info.from, info.to].map((end) => (end ? valueOf(end) : "")).join("..");
  return ["unknown", "unnamed", undefined].includes(info.unit) ? `${info.value}` : `${info.value} ${info.unit}`;
}

function marked({ text, entities }) {
  const points = [...text];  // Offsets count code points.
  const parts = [];
  let end = 0;
  for (const entity of entities) {
    const start = Math.max(end, entity.start);
    const name = element("small", entity.role ? `${entity.entity}:${entity.role}` : entity.entity);
    if (entity.additional_info) name.append(` = ${valueOf(entity.additional_info)}`);
    parts.push(points.slice(end, start).join(""));
    parts.push(element("mark", points.slice(start, entity.end).join(""), name));
    end = Math.max(end, entity.end);
  }
  return [...parts, points.slice(end).join("")];
}

async function parse() {
  const turn = ++latest;
  const expect = byId("expect").value.split(",");
  const body = JSON.stringify({ text: byId("text").value, token: byId("token").value, expect });
  const answer = await fetch("model/parse", { method: "POST", body })
    .then((response) => response.json())
    .catch(() => ({ error: "the server did not answer" }));
  if (turn !== latest) return;
  byId("marked").replaceChildren(...(answer.error ? [answer.error] : marked(answer)));
  byId("ranking").replaceChildren(
    ...(answer.intent_ranking ?? []).map(({ name, confidence }) =>
      element("tr", element("td", name), element("td", confidence.toFixed(3)))),
  );
  byId("raw").textContent = JSON.stringify(answer, null, 1);
}

for (const id of ["text", "expect", "token"]) byId(id).addEventListener("input", parse);

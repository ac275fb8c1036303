// Completion and help in the JSON editor. The server knows the keys, and this knows where we are.

import * as cm from "../vendor/codemirror.js";

const unquoted = (state, node) => state.sliceDoc(node.from, node.to).replace(/^"|"$/g, "");
const nameOf = (state, property) => unquoted(state, property.firstChild);

function enclosing(node, name) {
  while (node && node.name !== name) node = node.parent;
  return node;
}

/** From the top down to that object: each key, with the `type` of the object under it. */
function wayTo(state, object) {
  const way = [];
  for (let property; (property = enclosing(object, "Property")); object = property.parent) {
    const type = object.getChildren("Property").find((each) => nameOf(state, each) === "type");
    way.unshift([nameOf(state, property), type ? unquoted(state, type.lastChild) : ""]);
  }
  return way;
}

export function jsonHelp(askForKeys) {
  async function around(state, position, side) {
    const node = cm.syntaxTree(state).resolveInner(position, side);
    const object = enclosing(node, "Object");
    if (!object) return {};
    const keys = await askForKeys(wayTo(state, object));
    const inner = enclosing(node, "Property");
    const property = inner && inner.from > object.from ? inner : null;
    const key = property && keys.find((each) => each.name.toLowerCase() === nameOf(state, property).toLowerCase());
    return { node, object, keys, property, key };
  }

  async function complete({ state, pos, explicit }) {
    const typed = /"?[\w.]*$/.exec(state.sliceDoc(Math.max(0, pos - 100), pos))[0];
    if (!typed && !explicit) return null;
    const { node, object, keys, property, key } = await around(state, pos, -1);
    if (!object) return null;
    const from = pos - typed.length;
    const end = (view, to) => to + (typed[0] === '"' && view.state.sliceDoc(to, to + 1) === '"');
    const replacing = (text, back) => (view, _, start, to) => {
      const selection = { anchor: from + text.length - back };
      view.dispatch({ changes: { from, to: end(view, to), insert: text }, selection, userEvent: "input.complete" });
    };
    const result = (options) => ({ from: from + (typed[0] === '"'), options, validFor: /^[\w.]*$/ });
    if (property && /[:[]\s*$/.test(state.sliceDoc(property.from, from)) || node.parent?.name === "Array") {
      if (key?.kind === "boolean") return result(["true", "false"].map((label) => ({ label, apply: replacing(label, 0) })));
      return result((key?.choices ?? []).map((label) => ({ label, apply: replacing(JSON.stringify(label), 0) })));
    }
    const others = object.getChildren("Property").filter((each) => each.from !== from);
    const taken = new Set(others.map((each) => nameOf(state, each).toLowerCase()));
    const following = state.sliceDoc(pos, pos + 200).replace(/^"/, "").trimStart();
    const option = ({ name, kind, help, opening }) => {
      const comma = following[0] === '"' ? "," : "";
      const rest = following[0] === ":" ? "" : `: ${opening}${comma}`;
      const back = rest ? comma.length + Boolean(opening) : 0;
      return { label: name, detail: kind, info: help || undefined, apply: replacing(`"${name}"${rest}`, back) };
    };
    return result(keys.filter(({ name }) => !taken.has(name.toLowerCase())).map(option));
  }

  async function explain({ state }, position, side) {
    const { node, key } = await around(state, position, side);
    if (node?.name !== "PropertyName" || !key?.help) return null;
    const dom = document.createElement("p");
    dom.className = "key-help";
    dom.textContent = key.help + (key.choices.length && key.choices.length < 12 ? ` One of ${key.choices.join(", ")}.` : "");
    return { pos: node.from, end: node.to, above: true, create: () => ({ dom }) };
  }

  return [cm.autocompletion({ override: [complete], icons: false }), cm.hoverTooltip(explain)];
}

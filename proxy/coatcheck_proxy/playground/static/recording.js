// Draws a recording. Its strings only ever become text nodes.

export const byId = (id) => document.getElementById(id);

export function element(tag, className = "", ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.filter(Boolean));
  return made;
}

const HUES = 8;
// The commonest types keep their colours from one run to the next.
const USUAL_TYPES = ["PERSON", "EMAIL_ADDRESS", "PHONE_NUMBER", "CREDIT_CARD"];
let types = [];

function hue(type) {
  if (!types.includes(type)) types.push(type);
  return `t${types.indexOf(type) % HUES}`;
}

function piece({ text, type, form, value }) {
  if (!type) return text;
  const mark = element("mark", `${form} ${hue(type)}`, text);
  mark.title = `${type}: ${form}`;
  mark.dataset.value = value;
  return mark;
}

function prose(pieces) {
  return Object.assign(element("p", "prose", ...pieces.map(piece)), { dir: "auto" });
}

const code = (text) => element("code", "", text);
const message = (text) => element("p", "", ...text.split("`").map((part, n) => (n % 2 ? code(part) : part)));
const card = (kind, title, ...body) => element("article", kind, element("h3", "", ...title), ...body);

function fields(pairs, judged = false) {
  const row = ([name, pieces]) => {
    const value = element("dd", "", ...pieces.map(piece));
    if (judged && pieces.some(({ type }) => type)) {
      const withheld = pieces.some(({ form }) => form && form !== "original");
      value.append(" ", element("small", withheld ? "withheld" : "", withheld ? "withheld" : "disclosed"));
    }
    return element("div", "", element("dt", "", name), value);
  };
  return element("dl", "", ...pairs.map(row));
}

function offer({ tools, removed }) {
  const gone = (name) => element("li", "removed", element("s", "", code(name)), " removed");
  const items = [...tools.map((name) => element("li", "", code(name))), ...removed.map(gone)];
  return card("offer", ["Tools offered"], element("ul", "", ...items));
}

const CARDS = {
  system: ({ text }) => card("", ["System"], prose(text)),
  user: ({ text }) => card("", ["User"], prose(text)),
  offer,
  call: (c) => card("step", ["Called ", code(c.tool)], fields(c.fields)),
  run: (c) => {
    const runner = element("small", "", c.by_proxy ? "run by Coatcheck" : "run by your application");
    return card("run", [code(c.tool), runner], fields(c.fields, true));
  },
  result: (c) => card("result", ["Result"], fields(c.fields)),
  answer: ({ text }) => card("answer", ["Answer"], prose(text)),
  direct: ({ text }) => card("answer", ["The tool's result, as the answer"], prose(text)),
  denied: ({ tool }) => card("refusal", [code(tool), " denied"], message("It did not run, and got nothing.")),
  error: (c) => card("refusal", [`HTTP ${c.status} `, code(c.code)], message(c.message)),
  note: (c) => card("", ["Note"], message(c.message)),
};

const marksIn = (cards) =>
  cards.flatMap((c) => c.text ?? c.fields?.flatMap(([, pieces]) => pieces) ?? []).filter(({ type }) => type);

function distinct(cards, ...forms) {
  return new Set(marksIn(cards).filter(({ form }) => forms.includes(form)).map(({ value }) => value)).size;
}

const counted = (count, noun) => `${count || "No"} ${noun}${count === 1 ? "" : "s"}`;

function headlines({ sent, model, tools, returned }) {
  const runs = tools.filter(({ kind }) => kind === "run");
  const inRuns = (...forms) => runs.reduce((sum, run) => sum + distinct([run], ...forms), 0);
  const kept = distinct(returned, "token", "redacted");
  return {
    sent: `${counted(distinct(sent, "original"), "personal value")} replaced`,
    model: model.length ? `${counted(distinct(model, "token"), "token")} in place of values` : "Nothing",
    tools: runs.length ? `${inRuns("original")} disclosed, ${inRuns("token", "redacted")} withheld` : "Nothing",
    returned: returned.some(({ kind }) => kind === "error")
      ? "An error"
      : `${counted(distinct(returned, "original"), "value")} restored${kept ? `, ${kept} withheld` : ""}`,
  };
}

const EMPTY = { model: "The request was stopped before the model.", tools: "No tool was called." };

/** Returns a line for screen readers. */
export function show(recording) {
  types = [...USUAL_TYPES];
  const found = new Set();
  const spoken = Object.entries(headlines(recording)).map(([name, headline]) => {
    const [column, cards] = [byId(name), recording[name]];
    const drawn = cards.map((c) => CARDS[c.kind](c));
    column.querySelector("header p").textContent = headline;
    column.querySelector(".cards").replaceChildren(...(drawn.length ? drawn : [element("p", "empty", EMPTY[name])]));
    for (const { type } of marksIn(cards)) found.add(type);
    return `${column.querySelector("h2").textContent}: ${headline}.`;
  });
  byId("legend").replaceChildren(...[...found].map((type) => element("li", hue(type), type)));
  const step = ({ title, body }) =>
    element("li", "", element("h3", "", title), element("pre", "", JSON.stringify(body, null, 2)));
  byId("wire").replaceChildren(...recording.wire.map(step));
  return spoken.join(" ");
}

// Pointing at a value or its token shows every place where either stands.
byId("recording").addEventListener("pointerover", ({ target }) => {
  for (const mark of byId("recording").querySelectorAll("mark")) {
    mark.classList.toggle("twin", mark.dataset.value === target.dataset.value);
  }
});

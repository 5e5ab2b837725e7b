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

function piece({ text, type, form, value, part }) {
  if (!type) return text;
  const mark = element("mark", `${form} ${hue(type)}`, text);
  mark.title = `${type}${part && `, its part ${part}`}: ${form}`;
  mark.dataset.value = value;
  mark.tabIndex = 0;
  return mark;
}

function prose(pieces) {
  return Object.assign(element("p", "prose", ...pieces.map(piece)), { dir: "auto" });
}

const code = (text) => element("code", "", text);
export const withCode = (text) => text.split("`").map((part, n) => (n % 2 ? code(part) : part));
const message = (text) => element("p", "", ...withCode(text));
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
  denied: (c) => card("refusal", [code(c.tool), " denied"], message("It did not run, and got nothing."), message(c.reason)),
  error: (c) => card("refusal", [`HTTP ${c.status} `, code(c.code)], message(c.message)),
  remark: (c) => card("", ["Remark"], message(c.message)),
  note: (c) => {
    const title = element("summary", "", "Coatcheck's note on tokens");
    return element("details", "note", title, element("p", "", c.message));
  },
};

const marksIn = (cards) =>
  cards.flatMap((c) => c.text ?? c.fields?.flatMap(([, pieces]) => pieces) ?? []).filter(({ type }) => type);

const STAND_INS = ["token", "made-up", "redacted"];

function distinct(cards, ...forms) {
  return new Set(marksIn(cards).filter(({ form }) => forms.includes(form)).map(({ value }) => value)).size;
}

const counted = (count, noun) => `${count || "No"} ${noun}${count === 1 ? "" : "s"}`;
const listed = (...phrases) => phrases.filter(Boolean).join(", ");

function protectedHeadlines({ sent, model, tools, returned }) {
  const runs = tools.filter(({ kind }) => kind === "run");
  const inRuns = (...forms) => runs.reduce((sum, run) => sum + distinct([run], ...forms), 0);
  const [tokens, words, redacted] = STAND_INS.map((form) => distinct(model, form));
  const others = listed(words && counted(words, "made-up word"), redacted && `${redacted} redacted`);
  const [found, kept] = [distinct(sent, "original"), distinct(returned, ...STAND_INS)];
  const parts = new Set(marksIn(returned).filter((m) => m.form === "original" && m.part).map((m) => m.value)).size;
  return {
    sent: model.length ? `${counted(found, "personal value")} replaced` : "It was refused",
    model: others ? listed(tokens && counted(tokens, "token"), others) : `${counted(tokens, "token")} in place of values`,
    tools: `${inRuns("original")} disclosed, ${inRuns(...STAND_INS)} withheld`,
    returned: listed(
      `${counted(distinct(returned, "original"), "value")} restored`,
      parts && `${parts} in part`,
      kept && `${kept} withheld`,
    ),
  };
}

function unprotectedHeadlines({ sent }) {
  const found = distinct(sent, "original");
  return {
    sent: found ? `${counted(found, "value")} found, none replaced` : "Nothing replaced",
    model: "Your text, as it was sent",
    tools: "Whatever the model passed",
    returned: "The model's answer",
  };
}

function headlines(recording) {
  const { protection, model, tools, returned } = recording;
  return {
    ...(protection === "enforced" ? protectedHeadlines(recording) : unprotectedHeadlines(recording)),
    ...(!model.length && { model: "Nothing" }),
    ...(!tools.some(({ kind }) => kind === "run") && { tools: "Nothing" }),
    ...(returned.some(({ kind }) => kind === "error") && { returned: "An error" }),
  };
}

const UNPROTECTED = {
  off: "`privacy.enabled` is `false`, so the model gets personal data as it is.",
  monitor: "`privacy.mode` is `monitor`, so traffic passes unchanged. Marks show what enforcing would keep from the model.",
  trusted: "This upstream is `trusted`, so its model gets personal data as it is, and can pass it to any tool.",
};

/** The page's heading says only what this recording bears out. */
function claim({ protection, model, returned }, asEnforced) {
  if (asEnforced) return [element("strong", "", "Nothing is protected yet:"), " this is what enforcing would do"];
  if (protection !== "enforced") return [element("strong", "", "Nothing is protected")];
  const standIns = element("span", "token t0", distinct(model, "made-up", "redacted") ? "stand-ins" : "tokens");
  if (distinct(model, "redacted") || distinct(returned, ...STAND_INS)) {
    return ["The model gets ", standIns, " in place of personal data"];
  }
  return ["The model gets ", standIns, " and you get the ", element("span", "original t0", "originals")];
}

const EMPTY = { model: "The request was stopped before the model.", tools: "No tool was called." };

/** Returns a line for screen readers. */
export function show(recording, asEnforced) {
  types = [...USUAL_TYPES];
  const marks = [];
  const spoken = Object.entries(headlines(recording)).map(([name, headline]) => {
    const [column, cards] = [byId(name), recording[name]];
    const drawn = cards.map((c) => CARDS[c.kind](c));
    column.querySelector("header p").textContent = headline;
    column.querySelector(".cards").replaceChildren(...(drawn.length ? drawn : [element("p", "empty", EMPTY[name])]));
    marks.push(...marksIn(cards));
    return `${column.querySelector("h2").textContent}: ${headline}.`;
  });
  byId("claim").replaceChildren(...claim(recording, asEnforced));
  byId("summary").replaceChildren(...withCode(UNPROTECTED[recording.protection] ?? recording.summary));
  byId("choosable").hidden = !marks.length;
  const found = new Set(marks.map(({ type }) => type));
  byId("legend").replaceChildren(...[...found].map((type) => element("li", hue(type), type)));
  const step = ({ title, body }) =>
    element("li", "", element("h3", "", title), element("pre", "", JSON.stringify(body, null, 2)));
  byId("wire").replaceChildren(...recording.wire.map(step));
  return [`${byId("claim").textContent}.`, ...spoken].join(" ");
}

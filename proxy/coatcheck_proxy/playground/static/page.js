// The controls. Every result comes from the proxy: nothing is detected or replaced here.

import { byId, element, show } from "./recording.js";

let key = ""; // Only ever here and in the Authorization header.
let scenarios = [];
let underWay = new AbortController();

const scenario = () => scenarios.find(({ id }) => id === byId("scenarios").querySelector(":checked").value);

async function ask(route, body) {
  // A slow answer to an earlier choice must not replace a later one.
  underWay.abort();
  underWay = new AbortController();
  const response = await fetch(`inspector/${route}`, {
    method: body ? "POST" : "GET",
    headers: { "content-type": "application/json", ...(key && { authorization: `Bearer ${key}` }) },
    body: body && JSON.stringify(body),
    signal: underWay.signal,
  });
  const answer = await response.json();
  if (response.ok) return answer;
  if (response.status === 401) askForKey();
  throw new Error(answer.error?.message, { cause: "refused" });
}

async function attempt(action) {
  byId("problem").textContent = byId("status").textContent = "";
  byId("recording").ariaBusy = "true";
  try {
    await action();
  } catch (error) {
    if (error.name === "AbortError") return;
    byId("recording").hidden = true;
    byId("problem").textContent =
      error.cause === "refused" ? error.message : "Coatcheck did not answer. Is it still running?";
  }
  byId("recording").ariaBusy = "false";
}

async function run() {
  const { id, summary, documents, choices } = scenario();
  const recording = await ask("run", {
    scenario: id,
    prompt: byId("prompt").value,
    ...(documents !== null && { documents: byId("documents").value }),
    ...(choices.length && { tool: byId("tool").value }),
  });
  byId("summary").textContent = summary;
  byId("status").textContent = show(recording);
  byId("recording").hidden = false;
}

function fillIn() {
  const { prompt, documents, choices, tool } = scenario();
  byId("prompt").value = prompt;
  byId("documents").value = documents ?? "";
  byId("documents-field").hidden = documents === null;
  byId("tool").replaceChildren(...choices.map((name) => new Option(name, name, false, name === tool)));
  byId("tool-choice").hidden = !choices.length;
}

function segments(group, options, chosen) {
  const segment = ([value, title]) => {
    const input = Object.assign(element("input"), { type: "radio", name: group, value, checked: value === chosen });
    return element("label", "", input, element("span", "", title));
  };
  byId(group).replaceChildren(...options.map(segment));
}

async function begin() {
  const listed = await ask("scenarios");
  scenarios = listed.scenarios;
  const roles = listed.roles.length ? `roles: ${listed.roles.join(", ")}` : "no roles";
  const profile = listed.profile === "default" ? "" : `; profile: ${listed.profile}`;
  byId("caller").textContent = `${listed.caller} (${roles}${profile})`;
  segments("scenarios", scenarios.map(({ id, title }) => [id, title]), "tools");
  fillIn();
  const signingIn = !byId("sign-in").hidden;
  byId("sign-in").hidden = true;
  byId("controls").hidden = false;
  if (signingIn) byId("prompt").focus();
  await run();
}

function askForKey() {
  underWay.abort();
  key = "";
  byId("controls").hidden = byId("recording").hidden = true;
  byId("sign-in").hidden = false;
  byId("key").focus();
}

function onSubmit(form, action) {
  byId(form).addEventListener("submit", (event) => {
    event.preventDefault();
    attempt(action);
  });
}

onSubmit("controls", run);
onSubmit("sign-in", () => {
  const typed = byId("key").value.trim().replace(/^Bearer\s+/i, "");
  byId("key").value = "";
  if (/[^ -~]/.test(typed)) throw new Error("That key holds a character that no key has.", { cause: "refused" });
  key = typed;
  return begin();
});
for (const field of ["prompt", "documents"]) {
  // What was typed is still there after a look at another example.
  byId(field).addEventListener("input", ({ target }) => (scenario()[field] = target.value));
}
// The Back button must not bring a key back.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
byId("change-key").addEventListener("click", askForKey);
byId("tool").addEventListener("change", () => attempt(run));
byId("scenarios").addEventListener("change", () => {
  fillIn();
  attempt(run);
});
byId("callers").addEventListener("change", (event) => {
  key = event.target.value;
  attempt(run);
});
byId("controls").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) byId("controls").requestSubmit();
});

attempt(async () => {
  const { needs_key: needsKey, demo_callers: callers } = await ask("mode");
  byId("mode").textContent = callers
    ? "Demo: the real pipeline, a scripted model"
    : "Dry run of your policy: no model or tool is called";
  if (callers) {
    key = callers[0].key;
    segments("callers", callers.map((caller) => [caller.key, caller.name]), key);
    byId("caller-choice").hidden = false;
  } else if (needsKey) {
    byId("identity").hidden = false;
    return askForKey();
  }
  await begin();
});

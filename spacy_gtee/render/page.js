"use strict";

const byId = (id) => document.getElementById(id);
const all = (selector) => [...document.querySelectorAll(selector)];
const form = byId("filters");
const compared = document.body.classList.contains("compared");
const articles = all("article");

const events = all(".card").map((card) => ({
  card,
  article: card.closest("article"),
  gold: card.closest(".gold") !== null,
  score: Number(card.dataset.score),
  status: card.classList.contains("unreal") ? "unreal" : "real",
  hue: card.style.getPropertyValue("--hue"),
  words: card.textContent.replace(/\s+/g, " ").toLowerCase(),
  marks: [],
}));
const eventsById = new Map(events.map((event) => [event.card.id, event]));
const numbered = (number) => eventsById.get(`e${number}`);
const owners = new Map(all("[data-events]").map((mark) => [mark, mark.dataset.events.split(" ").map(numbered)]));
for (const [mark, sharing] of owners) for (const event of sharing) event.marks.push(mark);
for (const event of events) event.partner = numbered(event.card.dataset.partner);

const shown = (event) => !event.card.hidden;
let current = null;
let chosen = [];

// A mark that several events share takes the colour of the chosen one, or else of the first shown.
function paint(mark) {
  const visible = owners.get(mark).filter(shown);
  const picked = visible.find((event) => chosen.includes(event));
  mark.classList.toggle("off", !visible.length);
  mark.classList.toggle("chosen", Boolean(picked));
  if (visible.length && owners.get(mark).length > 1) mark.style.setProperty("--hue", (picked ?? visible[0]).hue);
}

function choose(event) {
  const before = chosen;
  current?.article.classList.remove("focused");
  current = event;
  chosen = [event, event?.partner].filter(Boolean);
  current?.article.classList.add("focused");
  for (const changed of [...before, ...chosen]) {
    changed.card.classList.toggle("chosen", chosen.includes(changed));
    changed.marks.forEach(paint);
  }
}

function verdictOf(event, threshold) {
  const comparison = event.card.dataset.comparison;
  if (!event.gold) return comparison === "alone" ? "spurious" : comparison;
  // A prediction under the threshold would not have been made, so its gold event is missed.
  return comparison === "alone" || event.partner.score < threshold ? "missed" : comparison;
}

function showTally(counted) {
  const predicted = counted.filter((event) => !event.gold);
  const gold = counted.filter((event) => event.gold);
  const right = (side) => side.filter((event) => ["same", "attributes", "arguments"].includes(event.verdict)).length;
  byId("tally").value =
    `Trigger and type: ${right(predicted)} of ${predicted.length} predicted are right, ` +
    `${right(gold)} of ${gold.length} gold are found`;
}

function filter() {
  const types = new Set(new FormData(form).getAll("type"));
  const threshold = Number(byId("score").value);
  const query = byId("search").value.trim().replace(/\s+/g, " ").toLowerCase();
  const status = byId("status").value;
  const verdicts = byId("verdict").value;
  const counted = events.filter(
    (event) =>
      (event.gold || event.score >= threshold) &&
      (!types.size || types.has(event.card.dataset.type)) &&
      (!status || event.status === status) &&
      event.words.includes(query),
  );
  if (compared) {
    for (const event of counted) {
      const verdict = verdictOf(event, threshold);
      if (verdict !== event.verdict) event.card.dataset.verdict = event.verdict = verdict;
    }
    showTally(counted);
  }
  const kept = new Set(counted.filter((event) => !verdicts || verdicts.includes(event.verdict)));
  const changed = events.filter((event) => shown(event) !== kept.has(event));
  for (const event of changed) event.card.hidden = !kept.has(event);
  for (const event of changed) event.marks.forEach(paint);
  if (current && !shown(current)) choose(null);

  const filtering = types.size || threshold || query || status || verdicts;
  const open = new Set(filtering ? [...kept].map((event) => event.article) : articles);
  for (const article of articles) article.toggleAttribute("hidden", !open.has(article));
  byId("nothing").hidden = open.size > 0;
  byId("threshold").textContent = threshold.toFixed(2);
  const part = (some, total, noun) =>
    `${filtering ? `${some.toLocaleString()} of ` : ""}${total.toLocaleString()} ${noun}${total === 1 ? "" : "s"}`;
  byId("count").value = `${part(kept.size, events.length, "event")} in ${part(open.size, articles.length, "document")}`;
  document.body.classList.toggle("unlabelled", !byId("labels").checked);
}

function step(direction) {
  const visible = events.filter(shown);
  const isOnScreen = (event) => event.article.getBoundingClientRect().bottom > form.offsetHeight;
  const next = current ? visible[visible.indexOf(current) + direction] : visible.find(isOnScreen);
  next?.card.focus();
}

form.addEventListener("input", filter);
form.addEventListener("submit", (submit) => {
  submit.preventDefault();
  choose(null);
  step(1);
});
// The event comes before the fields are reset.
form.addEventListener("reset", () => setTimeout(filter));
document.addEventListener("focusin", ({ target }) => {
  if (eventsById.has(target.id)) choose(eventsById.get(target.id));
});
document.addEventListener("click", ({ target }) => {
  // Focus would drop the selection of someone who is copying text.
  if (target.closest(".card, form") || !getSelection().isCollapsed) return;
  const under = new Set();
  for (let element = target; owners.has(element); element = element.parentElement) {
    for (const event of owners.get(element).filter(shown)) under.add(event);
  }
  const candidates = [...under];
  const next = candidates[(candidates.indexOf(current) + 1) % candidates.length];
  if (next) next.card.focus({ preventScroll: true });
  else choose(null);
});
document.addEventListener("keydown", (press) => {
  if (press.ctrlKey || press.metaKey || press.altKey || press.target.matches("#search, select")) return;
  const action = {
    j: () => step(1),
    k: () => step(-1),
    "/": () => byId("search").focus(),
    escape: () => {
      current?.card.blur();
      choose(null);
    },
  }[press.key.toLowerCase()];
  if (!action) return;
  press.preventDefault();
  action();
});

filter();

// In a notebook, the frame shrinks to fit a short page.
if (window.frameElement) {
  const fit = () => (window.frameElement.style.height = `${document.documentElement.offsetHeight + 2}px`);
  new ResizeObserver(fit).observe(document.documentElement);
}

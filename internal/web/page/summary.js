// The top of a proposal's page: what it is, what stands in its way, and what it needs to land.

import { button, el, link, linkTo, pill, when } from "./dom.js";
import { openChecks, openLanding } from "./landing.js";
import { reader } from "./reader.js";
import { prose, reviewsOf, revisionName } from "./reviews.js";
import { failedFiles, signerPill, statusPill } from "./standing.js";

/** @import {Child} from "./dom.js" */
/** @import {Proposal} from "./proposal.js" */

/**
 * @param {Proposal} proposal
 * @returns {Child[]} its title, and the warnings that must be on the screen with it
 */
export function drawHeading(proposal) {
  const { id, title, from, to, createdAt, held_by, state, rounds, revises, question } = proposal;
  const latest = rounds.at(-1);
  return [
    held_by.length > 0 && failedFiles("A file that could be a rejection does not verify. Nothing below is settled, and this cannot land.", held_by),
    el("h1", "title", title),
    el("div", "byline", statusPill(proposal.status), el("b", "", from), signerPill(proposal, proposal.you), el("span", "", `to ${to}`), when(createdAt), el("code", "", id)),
    state === "superseded" && latest && el("p", "banner", "A later revision replaces this one. ", linkTo({ view: "proposals", id: latest.id, query: { since: id } }, "", "See what changed"), " or ", link("proposals", latest.id, "", `read ${revisionName(proposal, latest.id)}`), "."),
    state === "withdrawn" && el("p", "banner", "Its author has withdrawn it", proposal.withdrawn_because ? `: ${proposal.withdrawn_because}` : "."),
    proposal.is_suggestion && revises && el("p", "banner", "It is a suggestion for ", link("proposals", revises, "", "someone else's proposal"), ", which it does not replace."),
    question && el("p", "banner", "An agent waits for your approval to go on with it. ", link("question", question, "", "See the question"), "."),
  ];
}

/**
 * @param {Proposal} proposal
 * @returns {Child[]}
 */
export function drawDescription({ id, rationale, base, depends_on = [], suggestions = [], notes = [] }) {
  const links = (/** @type {string[]} */ ids) => ids.length > 0 && el("dd", "", ...ids.map((other) => link("proposals", other, "", el("code", "", other))));
  const facts = Object.entries({
    "Starts from": base && el("dd", "", el("code", "", base.slice(0, 12))),
    "Depends on": links(depends_on),
    Suggestions: links(suggestions.map((other) => other.id)),
  }).flatMap(([name, value]) => (value ? [el("dt", "", name), value] : []));
  return [rationale ? prose(rationale, `${id}.txt`) : el("p", "aside", "It gives no reason."), facts.length > 0 && el("dl", "facts", ...facts), ...notes.map((note) => el("p", "aside", note))];
}

/**
 * @param {Proposal} proposal
 * @returns {Child[]} what its failed checks wrote
 */
export function drawFailures({ checks }) {
  return checks.map(({ name, output }) => output && el("section", "panel description failure", el("div", "byline", pill("Check failed", "bad"), el("b", "", name)), reader(output, "output.txt")));
}

/**
 * @param {string} project
 * @param {Proposal} proposal
 * @returns {Child[]} what it still needs, how its checks stand, and the buttons that run those and land it
 */
export function drawReadiness(project, proposal) {
  const { state, checks, held_by, needs = [] } = proposal, open = state === "open";
  const failed = checks.some((check) => check.record && !check.passed), ready = needs.length === 0 && !failed;
  const heading = !open ? { landed: "It has landed", withdrawn: "It cannot land", superseded: "It cannot land" }[state] : ready ? "Ready to land" : needs.length > 0 ? "Before it can land" : "A check failed";
  return [
    el("h2", open && ready ? "ready" : "", heading),
    open && needs.length > 0 && el("ul", "needs", ...needs.map((need) => el("li", "", ...withLinks(need, proposal)))),
    checks.length > 0 && el("h3", "label", "Checks"),
    ...checks.map(({ name, passed, record }) => el("div", "byline check",
      pill(!record ? "not run" : passed ? "passed" : "failed", !record ? "plain" : passed ? "good" : "bad"), el("b", "", name),
      record && el("span", "", !passed && `status ${record.details.status} · `, `${record.from} · `, when(record.createdAt)))),
    open && checks.length > 0 && el("p", "aside", "A commit needs them to pass on exactly what it would hold, and runs them if need be."),
    open && held_by.length === 0 && el("div", "buttons",
      button("Land…", ready ? "primary land" : "plain land", () => openLanding(project, proposal)),
      checks.length > 0 && button("Run checks…", "plain run-checks", () => openChecks(project, proposal))),
  ];
}

/**
 * @param {string} need a sentence that names proposals and reviews by their ids
 * @param {Proposal} proposal
 * @returns {Child[]} it with a link for each proposal, and without the ids of the reviews, which are beside it
 */
function withLinks(need, proposal) {
  const reviews = reviewsOf(proposal).map((review) => review.id);
  return need.split(/((?: in | the earlier revision | )ldg-[0-9a-f]{16}(?!\.json))/).flatMap((part, i) => {
    const id = part.slice(part.indexOf("ldg-"));
    if (i % 2 === 0) return [part];
    if (reviews.includes(id)) return [];
    return [" ", link("proposals", id, "", proposal.rounds.some((round) => round.id === id) ? revisionName(proposal, id) : id)];
  });
}

// The Proposals view: their list, or with an id in the address one proposal's page.

import { address } from "./address.js";
import { readView } from "./api.js";
import { currentDialog } from "./dialog.js";
import { el, fill, linkTo } from "./dom.js";
import { list, listKey, showList } from "./proposal-list.js";
import { ProposalPage } from "./proposal.js";

/** @import {Proposal} from "./proposal.js" */
/** @import {Place, View} from "./shell.js" */

const root = Object.assign(el("section", ""), { id: "proposals" });
/** @type {ProposalPage | undefined} */
let page;
/** @type {Record<string, string>} the filter and the search to go back to */
let listQuery = {};

/** @type {View} */
export const proposals = { name: "proposals", label: "Proposals", root, show, key: (event) => (page ? page.key(event) : listKey(event)) };

/** @param {Place} place its id is a proposal's, and its query's since that of an earlier revision */
async function show(place) {
  const { project, id, query } = place;
  if (!id) {
    await showList(place);
    listQuery = query;
    return present(undefined);
  }
  /** @type {Proposal} */
  const proposal = await readView(project, "proposal", id);
  const same = page?.project === project && page.proposal.digest === proposal.digest;
  const next = (same && page) || new ProposalPage(project, proposal, linkTo({ project, view: "proposals", query: listQuery }, "quiet back", "← Proposals"));
  await next.show(proposal, query.since ?? "");
  if (address().id === id) present(next);
  else if (next !== page) next.close();
}

/** @param {ProposalPage | undefined} next none for the list */
function present(next) {
  const element = next?.element ?? list;
  if (element.parentNode === root) return;
  currentDialog()?.close(); // One that was opened while the next page loaded is about this one.
  page?.close();
  page = next;
  fill(root, element);
  scrollTo({ top: 0 });
}

// The bar of a proposal's page sticks just below the page's header, whose height varies.
new ResizeObserver(([{ target }]) => root.style.setProperty("--header", `${target.getBoundingClientRect().height}px`)).observe(document.querySelector("header") ?? root);

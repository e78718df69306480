// What syntax.js knows of each language.

/** @typedef {{kind: string, open: string, close: string, escapes?: boolean}} Block a comment or string that may span lines */
/** @typedef {[kind: string, pattern: RegExp]} Token its pattern captures nothing, and matches no empty text */
/** @typedef {{names: string, parts: (Block | Token)[], keywords?: string, foldsCase?: boolean}} Language */
/** @typedef {{pattern: RegExp, rules: (Block | string)[], keywords: Set<string>, foldsCase: boolean}} Grammar a rule for each group of the pattern */

/** @type {Record<string, Token>} */
const { slashes, starred, hash, dashes, double, single, character, number, annotation, variable, quotedKey } = {
  slashes: ["comment", /\/\/.*/],
  starred: ["comment", /^\s*\*(?:\/|\s.*|$)/], // the middle of a comment that began before the hunk
  hash: ["comment", /(?<!\S)#.*/],
  dashes: ["comment", /--.*/],
  double: ["string", /"(?:\\.|[^"\\])*"/],
  single: ["string", /'(?:\\.|[^'\\])*'/],
  character: ["string", /'(?:\\[^']+|\\'|[^'\\])'/],
  number: ["number", /\b(?:0[xob][\da-fA-F_]+|\d[\d_]*(?:\.\d+)?(?:[eE][+-]?\d+)?)[a-zA-Z\d]*/],
  annotation: ["name", /@[A-Za-z_][\w.]*/],
  variable: ["number", /\$(?:\w+|\{[^}]*\}|\([\w.]+\))/],
  quotedKey: ["name", /"(?:\\.|[^"\\])*"(?=\s*:)/],
};
/** @type {(open: string, escapes?: boolean) => Block} */
const quoted = (open, escapes = true) => ({ kind: "string", open, close: open, escapes });
/** @type {(open: string, close: string) => Block} */
const comment = (open, close) => ({ kind: "comment", open, close });
const likeC = [comment("/*", "*/"), slashes, starred, double, number];
const flow = "if else for while do switch case default break continue return true false";
const objects = `${flow} try catch finally throw class new this super null import public private protected static interface enum`;

/** @type {Language[]} Names are extensions, or whole file names, in lower case. */
const languages = [
  { names: "go", parts: [quoted("`", false), character, ...likeC], keywords: "break case chan const continue default defer else fallthrough for func go goto if import interface map package range return select struct switch type var true false nil iota any bool byte error float32 float64 int int8 int16 int32 int64 rune string uint uint8 uint16 uint32 uint64" },
  { names: "js mjs cjs jsx ts mts cts tsx vue svelte", parts: [quoted("`"), single, annotation, ...likeC, ["string", /(?<=[(,=:!&|?]\s*)\/(?:\\.|\[(?:\\.|[^\]\\])*\]|[^/\\[])+\/[a-z]*/]], keywords: `${objects} abstract as async await const declare delete export extends from function implements in instanceof keyof let namespace of readonly type typeof undefined var void yield` },
  { names: "py pyi bzl", parts: [quoted('"""'), quoted("'''"), ["comment", /#.*/], double, single, number, annotation], keywords: "and as assert async await break case class continue def del elif else except finally for from global if import in is lambda match nonlocal not or pass raise return self try while with yield None True False" },
  { names: "rs", parts: [character, ...likeC, ["name", /#!?\[[^\]]*\]|\b\w+!(?=[([{])/]], keywords: "as async await break const continue crate dyn else enum extern false fn for if impl in let loop match mod move mut pub ref return self Self static struct super trait true type unsafe use where while" },
  { names: "c h cc cpp cxx hh hpp m mm proto", parts: [["keyword", /^\s*#\s*\w+/], character, ...likeC], keywords: `${objects} auto bool char const constexpr delete double extern float goto inline int long message namespace nullptr override repeated rpc short signed sizeof struct template typedef typename union unsigned using virtual void volatile NULL` },
  { names: "java kt kts scala cs swift dart groovy gradle", parts: [quoted('"""'), single, annotation, ...likeC], keywords: `${objects} abstract async await bool boolean const def double extends extension final float fun func guard implements in instanceof int internal is let long namespace nil object override package protocol readonly record sealed self string struct throws using val var void when` },
  { names: "php", parts: [single, hash, variable, ...likeC], keywords: `${objects} abstract as const echo elseif extends final fn foreach function implements match namespace use` },
  { names: "rb rake gemspec gemfile rakefile ex exs", parts: [hash, double, single, number, ["number", /(?<![:\w]):\w+|@\w+/]], keywords: "and begin break case class def defmodule defp do else elsif end ensure false fn if in module next nil not or raise require rescue return self super then true unless until when while yield" },
  { names: "sh bash zsh makefile mk dockerfile", parts: [hash, double, ["string", /'[^']*'/], variable], keywords: "case do done elif else esac exit export fi for function if in local return set then until while ADD ARG CMD COPY ENTRYPOINT ENV EXPOSE FROM RUN USER WORKDIR" },
  { names: "lua", parts: [comment("--[[", "]]"), dashes, double, single, number], keywords: "and break do else elseif end false for function if in local nil not or repeat return then true until while" },
  { names: "sql", parts: [comment("/*", "*/"), dashes, single, number], foldsCase: true, keywords: "add all alter and as asc begin between by cascade case column commit constraint create default delete desc distinct drop else end exists foreign from group having if in index inner insert into is join key left like limit not null on or order primary references returning select set table then union unique update values view when where with" },
  { names: "css scss less", parts: [comment("/*", "*/"), double, single, ["keyword", /@[\w-]+|!important/], ["name", /(?<=(?:^|[{;])\s*)[\w-]+(?=:\s)/], ["number", /#[\da-fA-F]{3,8}\b/], number] },
  { names: "html htm xml svg xaml csproj plist", parts: [comment("<!--", "-->"), ["keyword", /<\/?[\w:!?-]+|\/?>/], ["name", /\b[\w:-]+(?==["'])/], ["string", /(?<==)(?:"[^"]*"|'[^']*')/]] },
  { names: "json jsonc jsonl ipynb", parts: [quotedKey, ...likeC], keywords: "true false null" },
  { names: "yml yaml", parts: [hash, quotedKey, ["name", /(?<=^[\s-]*)\w[\w./-]*(?=:(?:\s|$))/], double, ["string", /(?<!\w)'[^']*'/], number], keywords: "true false null" },
  { names: "toml ini cfg conf env properties tf", parts: [quoted('"""'), hash, ["keyword", /^\s*\[.*\]\s*$/], ["name", /(?<=^\s*)[\w.-]+(?=\s*=)/], double, single, number], keywords: "true false" },
  { names: "md markdown mdx", parts: [["keyword", /^#{1,6} .*/], ["comment", /^\s*```.*/], ["string", /`[^`]+`/], ["name", /\[[^\]]+\](?=\()/]] },
];

/** @type {Map<Language, Grammar>} */
const compiled = new Map();

/**
 * @param {string} path
 * @returns {Grammar | undefined}
 */
export function grammarOf(path) {
  const name = path.toLowerCase().split(/[./]/).at(-1) ?? "";
  const language = languages.find(({ names }) => names.split(" ").includes(name));
  if (language && !compiled.has(language)) compiled.set(language, compile(language));
  return language && compiled.get(language);
}

/**
 * @param {Language} language
 * @returns {Grammar}
 */
function compile({ parts, keywords, foldsCase = false }) {
  const all = [...parts, /** @type {Token} */ (["word", /[A-Za-z_]\w*/])];
  const sources = all.map((part) => (Array.isArray(part) ? part[1].source : part.open.replace(/[*[]/g, "\\$&")));
  return {
    pattern: new RegExp(sources.map((source) => `(${source})`).join("|"), "g"),
    rules: all.map((part) => (Array.isArray(part) ? part[0] : part)),
    keywords: new Set(keywords?.split(" ")),
    foldsCase,
  };
}

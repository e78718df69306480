// Package acceptance holds the tests that meet the program as its users do:
// through the real Claude Code and Codex, the official TypeScript SDK, a client
// with Cursor's habits, a fresh install, and an import from another module.
//
// The real clients come from npm, at the versions in testdata/package.json, and
// LEDGER_TEST_CLIENTS names the folder that they were installed in. They run in
// a scratch home and a network namespace that has only loopback. The test plays
// their model, so it sees exactly what a model would be shown.
package acceptance

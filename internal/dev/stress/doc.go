// Package stress holds the tests that try to break the running program: with
// input at and past its limits under a cap on memory and processor time, and
// with many processes that work at once and are killed. They run on Linux.
package stress

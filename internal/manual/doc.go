// Package manual has only tests: the code and the plans that docs/guide quotes.
package manual

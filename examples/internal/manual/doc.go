// Package manual has only tests: they follow the tutorials as a reader does, and run the Kubernetes code that the manual quotes.
package manual

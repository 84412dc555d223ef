// Package verify holds the checks that are too slow for the root module, or
// that need more than Go: unusual builds need a C compiler.
package verify

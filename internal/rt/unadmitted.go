//go:build !(gc && !go1.28)

package rt

// Admitted says whether this release's runtime has been read for the facts that Go does not
// promise. CONTRIBUTING.md lists them, and gen/admit moves the build constraint.
const Admitted = false

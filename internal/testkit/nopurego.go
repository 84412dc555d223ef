//go:build !purego

package testkit

// PureGo says whether the build has the purego tag.
const PureGo = false

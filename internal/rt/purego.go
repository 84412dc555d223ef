//go:build purego

package rt

// PureGo says whether the build has the purego tag.
const PureGo = true

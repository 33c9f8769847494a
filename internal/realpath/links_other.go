//go:build !linux

package realpath

// hasNoLinks cannot tell without a walk.
func hasNoLinks(string) bool { return false }

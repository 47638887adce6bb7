// Package progress lets library code say how far it has come, through its
// context, without knowing whether or how that is shown.
package progress

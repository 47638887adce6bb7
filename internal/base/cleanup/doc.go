// Package cleanup knows what the process has under way outside itself: drafts, new folders
// and children. A program that must exit in the middle of its work calls [Abandon] first.
package cleanup

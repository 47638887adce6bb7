// Package hint lets a caller tell a builder which of its work would be wasted.
//
// Hints travel in the context, so they reach through builders that wrap others. A builder
// may ignore them, and no bound depends on them.
package hint

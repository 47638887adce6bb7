// Package grid holds lookup tables on full grids, their digests, and enclosures of their
// interpolants. Claims about tables rest on it, so it reads neither text nor files.
package grid

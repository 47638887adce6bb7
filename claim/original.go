package claim

// Original is the content of a [Source]: the function itself, and the digest that a claim names it by.
type Original interface {
	Target
	Digest() string
}

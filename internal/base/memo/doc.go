// Package memo lets jobs under one context share work that each would repeat. No result may depend on whether
// it was shared.
package memo

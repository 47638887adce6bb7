// Package unary designs the smallest network it can for a function of one variable.
package unary

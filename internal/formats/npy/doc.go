// Package npy reads and writes NumPy's .npy files as rows of numbers, in constant memory.
package npy

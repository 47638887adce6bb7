// Package networktest gives tests random networks, their exact values, and the number of
// cases to try.
package networktest

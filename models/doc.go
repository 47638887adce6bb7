// Package models holds the shipped networks. README.md lists them, and manifest.sh has the
// command that writes each.
package models

// Package output writes files whole or not at all, and refuses names that would mislead or lose data.
package output

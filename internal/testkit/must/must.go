// Package must says what a test expects of an error.
package must

import (
	"os"
	"strings"
	"testing"
	"unicode"
)

// Get returns the value of a call that sets a test up, and panics on its error.
func Get[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Have is [Get] that stops only one test: must.Have(f())(t).
func Have[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		Succeed(t, err)
		return value
	}
}

// Succeed stops the test on an error.
func Succeed(t testing.TB, err error) {
	if err != nil {
		t.Helper()
		t.Fatal(err)
	}
}

// Find skips a test whose files lie outside the repository and are absent. In CI it fails instead.
func Find(t testing.TB, path string) {
	t.Helper()
	_, err := os.Stat(path)
	if err != nil && os.Getenv("CI") == "" {
		t.Skip(err)
	}
	Succeed(t, err)
}

// Fail wants an error of one line that contains some text.
func Fail(t testing.TB, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || strings.ContainsFunc(err.Error(), unicode.IsControl) {
		t.Errorf("got the error %v, want one line with %q", err, want)
	}
}

package unpack

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"testing"
)

func TestLimitAndDamage(t *testing.T) {
	const size = 1 << 16
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	if _, err := w.Write(make([]byte, size)); errors.Join(err, w.Close()) != nil {
		t.Fatal(err)
	}
	twice := bytes.Repeat(packed.Bytes(), 2)
	if got, err := Bytes(twice); err != nil || !bytes.Equal(got, make([]byte, 2*size)) {
		t.Errorf("two members gave %d bytes, %v", len(got), err)
	}
	for room, want := range map[int]error{2 * size: nil, 2*size - 1: errTooLarge} {
		contents, _, _ := Reader(bytes.NewReader(twice))
		contents.(*limited).room = room
		if _, err := io.Copy(io.Discard, contents); !errors.Is(err, want) {
			t.Errorf("with room for %d: got %v, want %v", room, err, want)
		}
	}
	for cut := len(gzipMagic); cut < packed.Len(); cut++ {
		if _, err := Bytes(packed.Bytes()[:cut]); err == nil || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			t.Fatalf("cut at %d: got %v", cut, err)
		}
	}
}

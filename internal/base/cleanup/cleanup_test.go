package cleanup

import (
	"context"
	"errors"
	"testing"
)

func TestAbandonUndoesWhatIsUnderWayOnce(t *testing.T) {
	t.Cleanup(func() { abandoned = false })
	log := ""
	begin := func(name string) (func(), error) {
		return Begin(func() error { log += "+" + name; return nil }, func() { log += "-" + name })
	}
	endA, _ := begin("a")
	endB, _ := begin("b")
	endC, _ := begin("c")
	endB()
	Abandon()
	endA()
	endC()
	if _, err := begin("d"); !errors.Is(err, context.Canceled) || log != "+a+b+c-b-c-a" || len(pending) != 0 {
		t.Errorf("got %q and %v, with %d still pending", log, err, len(pending))
	}
}

package progress

import "testing"

func TestWatcherSeesTheNewestStage(t *testing.T) {
	ctx, newest := Watch(t.Context())
	if newest() != nil {
		t.Fatal("there is a stage before any has started")
	}
	first := Start(ctx, "first", 0)
	second := Start(ctx, "second", 10)
	first.Add(1)
	second.Add(3)
	second.Add(4)
	Start(t.Context(), "unwatched", 5).Add(1)
	if done, total := newest().Steps(); newest().Name() != "second" || done != 7 || total != 10 {
		t.Errorf("the newest stage is %q at %d of %d, want second at 7 of 10", newest().Name(), done, total)
	}
}

package adapter

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"sync/atomic"
	"time"

	"github.com/relu2onnx/relu2onnx/internal/base/cleanup"
)

const (
	// replyPrefix tells a reply from what a wrapper script or a library may print.
	replyPrefix = "relu2onnx "
	// maxText limits the line that opens a reply, and all that is passed over before it.
	maxText = 1 << 20
)

// request is the line that opens one.
type request struct {
	Verb  string `json:"verb"`
	Size  int    `json:"size"`
	Dtype string `json:"dtype"`
	Shape []int  `json:"shape,omitempty"`
}

// reply is the line that opens one.
type reply struct {
	Size  *int   `json:"size"`
	Error string `json:"error"`
}

// sizes are those that the body of a reply may have.
type sizes struct{ least, most int }

// RefusalError is an error that the program reported. Its process is still sound.
type RefusalError string

func (r RefusalError) Error() string {
	return fmt.Sprintf("%.400s", strings.Join(strings.Fields(string(r)), " "))
}

// nonsense is output that breaks the protocol.
type nonsense string

func (n nonsense) Error() string { return string(n) }

// process is a running program.
type process struct {
	command  *exec.Cmd
	requests io.Writer
	replies  *bufio.Reader
	messages tail
	stray    atomic.Pointer[string] // the last line of its output that was passed over
	timeout  time.Duration
	kill     func() // also whatever the process has started
	ended    bool
}

func startProcess(command *exec.Cmd, timeout time.Duration) (*process, error) {
	p := &process{command: command, timeout: timeout}
	// A child of the process may outlive it and keep its pipes open.
	p.command.Stderr, p.command.WaitDelay = &p.messages, time.Second
	var err error
	if p.requests, err = p.command.StdinPipe(); err != nil {
		return nil, err
	}
	replies, err := p.command.StdoutPipe()
	if err != nil {
		return nil, err
	}
	p.replies = bufio.NewReaderSize(replies, maxText)
	killGroup := inOwnGroup(p.command)
	p.kill, err = cleanup.Begin(p.command.Start, killGroup)
	return p, err
}

// ask sends a request, unless it has no verb, and returns the body of the next reply.
// After any error but a [RefusalError], the process has ended.
func (p *process) ask(ctx context.Context, r request, body []byte, allowed sizes) ([]byte, error) {
	var answer []byte
	done := make(chan error, 1)
	go func() {
		err := p.send(r, body)
		if err == nil {
			answer, err = p.receive(allowed)
		}
		done <- err
	}()
	select {
	case <-ctx.Done():
		p.end()
		return nil, ctx.Err()
	case <-time.After(p.timeout):
		p.end()
		return nil, fmt.Errorf("it hung: %s gave no answer in %v and was stopped%s; %w", p.command.Path, p.timeout, p.lastWords(), ErrSlow)
	case err := <-done:
		switch {
		case err == nil, errors.As(err, new(RefusalError)):
			return answer, err
		case errors.As(err, new(nonsense)):
			p.end()
			return nil, fmt.Errorf("it broke the protocol: %s %w; see docs/runtimes.md", p.command.Path, err)
		}
		crash := p.crash()
		return nil, cmp.Or(ctx.Err(), crash) // an interrupt may have killed it
	}
}

func (p *process) send(r request, body []byte) error {
	if r.Verb == "" {
		return nil
	}
	r.Size = len(body)
	if err := json.NewEncoder(p.requests).Encode(r); err != nil {
		return err
	}
	_, err := p.requests.Write(body)
	return err
}

func (p *process) receive(allowed sizes) ([]byte, error) {
	text, err := p.nextReply()
	if err != nil {
		return nil, err
	}
	var r reply
	switch err := json.Unmarshal(text, &r); {
	case err != nil || r.Size == nil && r.Error == "":
		return nil, nonsense(fmt.Sprintf("wrote %.80q in place of JSON with a size or an error", bytes.TrimSpace(text)))
	case r.Error != "" && (r.Size == nil || *r.Size == 0):
		return nil, RefusalError(r.Error)
	case r.Error != "":
		return nil, nonsense(fmt.Sprintf("gave both a size and an error (%v)", RefusalError(r.Error)))
	case *r.Size < allowed.least || *r.Size > allowed.most:
		return nil, nonsense(fmt.Sprintf("announced %d bytes in place of %v", *r.Size, allowed))
	}
	body := make([]byte, *r.Size)
	_, err = io.ReadFull(p.replies, body)
	return body, err
}

func (s sizes) String() string {
	if s.least == s.most {
		return fmt.Sprint(s.most)
	}
	return fmt.Sprint("at most ", s.most)
}

// nextReply returns what follows the prefix on the next line that has it.
func (p *process) nextReply() ([]byte, error) {
	p.stray.Store(nil)
	for passed := 0; passed < maxText; {
		line, err := p.replies.ReadSlice('\n')
		if text, ok := bytes.CutPrefix(line, []byte(replyPrefix)); ok && err == nil {
			return text, nil
		}
		if text := bytes.TrimSpace(line); len(text) > 0 {
			p.stray.Store(new(fmt.Sprintf("%.80q", text)))
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return nil, err
		}
		passed += len(line)
	}
	return nil, nonsense(fmt.Sprintf("wrote a megabyte, and no line that starts with %q", replyPrefix))
}

// lastWords gives what a process that has ended last wrote, apart from replies.
func (p *process) lastWords() string {
	if last := p.messages.lastLine(); last != "" {
		return ": " + last
	}
	if stray := p.stray.Load(); stray != nil {
		return fmt.Sprintf(": it wrote %s, but a reply starts with %q", *stray, replyPrefix)
	}
	return ""
}

// crash describes a process that has closed its pipes, once it has had time to exit by itself.
func (p *process) crash() error {
	defer time.AfterFunc(time.Second, p.kill).Stop()
	p.wait()
	p.kill()
	return fmt.Errorf("it crashed: %s ended without an answer (%v)%s", p.command.Path, p.command.ProcessState, p.lastWords())
}

// end stops the process, which holds nothing that needs saving.
func (p *process) end() {
	p.kill()
	p.wait()
}

func (p *process) wait() {
	_ = p.command.Wait() // ProcessState says how it ended
	p.ended = true
}

// tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(data []byte) (int, error) {
	const kept = 400
	*t = append(*t, data...)
	*t = (*t)[max(0, len(*t)-kept):]
	return len(data), nil
}

func (t *tail) lastLine() string {
	text := bytes.TrimSpace(*t)
	return string(text[bytes.LastIndexByte(text, '\n')+1:])
}

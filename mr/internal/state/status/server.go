package status

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"mapreduce/mr/service"
)

// afterword is how long the page is still served after the job ends, so that a browser can show the outcome. The
// server waits only if the page was fetched no earlier than afterword before the end.
const afterword = 3 * time.Second

// NewPageServer returns the service of the live page. A bare :PORT means loopback.
// Stopping it waits until a reader has had time to see how the job ended.
func NewPageServer(address string, m *Model, console *Console) *service.Lifecycle {
	if strings.HasPrefix(address, ":") {
		address = "127.0.0.1" + address
	}
	var listener net.Listener
	return service.New("page", service.Hooks{
		Init: func(context.Context) (err error) {
			if listener, err = net.Listen("tcp", address); err != nil {
				return fmt.Errorf("-http: %w", err)
			}
			console.Say("watch the job at http://" + listener.Addr().String() + "/")
			return nil
		},
		Run: func(ctx context.Context) error {
			var fetched atomic.Pointer[time.Time]
			handler := pageHandler(m, func() { fetched.Store(new(time.Now())) })
			if listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
				handler = refuseForeignHosts(handler)
			}
			server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second}
			defer context.AfterFunc(ctx, func() {
				if last := fetched.Load(); last != nil && last.After(m.endedAt().Add(-afterword)) {
					time.Sleep(afterword - time.Since(m.endedAt()))
				}
				_ = server.Close() // Browsers have had time to fetch the final state.
			})()
			if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
				console.Say("the live page has stopped: " + err.Error()) // Losing the page must not fail the job.
			}
			return nil
		},
		Stop: func() error {
			if listener != nil {
				_ = listener.Close() // Serve has closed it, if it ran.
			}
			return nil
		},
	})
}

func pageHandler(m *Model, noteFetch func()) http.Handler {
	mux := http.NewServeMux()
	serve := func(pattern, contentType string, render func() ([]byte, error)) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			noteFetch()
			body, err := render()
			if err != nil {
				http.Error(w, err.Error(), http.StatusInternalServerError)
				return
			}
			w.Header().Set("Content-Type", contentType)
			w.Header().Set("Cache-Control", "no-store")
			w.Header().Set("X-Content-Type-Options", "nosniff")
			http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(body))
		})
	}
	serve("GET /{$}", "text/html; charset=utf-8", func() ([]byte, error) { return m.render(true) })
	serve("GET /status.json", "application/json", func() ([]byte, error) { return m.Summary().JSON() })
	return mux
}

// refuseForeignHosts keeps a web site from reading the page by pointing its own name at loopback.
func refuseForeignHosts(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		host, _, err := net.SplitHostPort(r.Host)
		if err != nil {
			host = strings.Trim(r.Host, "[]")
		}
		if !strings.EqualFold(host, "localhost") && !net.ParseIP(host).IsLoopback() {
			http.Error(w, "this page answers only to localhost", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

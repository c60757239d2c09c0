// The conformance suite's program. Its first argument names a scene; comments mark the lines that tests name.
package main

import (
	"bufio"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

type Point struct{ x, y int }
type Ring struct{ next *Ring }

var lock sync.Mutex
var arrived atomic.Int32

// A call makes Go load n again, where it would else use a register that `set` has not changed.
func one() int { return 1 }

func square(n int) int {
	result := one() * n * n // @square
	return result
}

func total(count int) int {
	sum := 0 // @begin
	point := Point{3, 4}
	name := "zx"
	for i := 0; i < count; i++ {
		// @comment
		part := square(i) // @call
		sum += part       // @add
	}
	fmt.Println("sum", sum) // @print
	if sum < 0 {            // @printed
		fmt.Println("never", point, name) // @never
	}
	return sum
}

func portrait(arguments []string) {
	for _, each := range arguments {
		fmt.Printf("[%s]\n", each)
	}
	directory, _ := os.Getwd()
	fmt.Println(os.Getenv("TOUR_WORD"), directory)
	fmt.Fprintln(os.Stderr, "to stderr")
	os.Exit(3)
}

func echo() {
	lines := bufio.NewScanner(os.Stdin)
	fmt.Print("Name? ")
	lines.Scan()
	fmt.Println("Hello", lines.Text())
	more := 0
	for lines.Scan() {
		more++
	}
	fmt.Println(more, "more")
}

func noise() {
	for n := 0; n < 3000; n++ {
		fmt.Println("line", n)
	}
	fmt.Print("\x1b[31mred\x1b[0m \xff\r\n")
}

func crash(code int) string {
	return strings.Repeat("x", -code) // @crash
}

func tick(n int) {
	os.WriteFile("ticks", nil, 0o600) // @tick
	time.Sleep(5 * time.Millisecond)
}

func spin() {
	fmt.Println("spinning")
	for n := 0; ; n++ {
		tick(n)
	}
}

func hold() {
	arrived.Add(1)
	lock.Lock() // @blocked
}

func deadlock() {
	time.AfterFunc(time.Hour, noise) // Else the runtime sees the deadlock, and ends the program.
	lock.Lock()
	for n := 0; n < 20; n++ {
		go hold()
	}
	for arrived.Load() < 20 {
		time.Sleep(time.Millisecond)
	}
	fmt.Println("stuck")
	lock.Lock() // @stuck
}

func meet(who int, done chan int) {
	for arrived.Add(1); arrived.Load() < 4; {
	}
	met := who + 1 // @meet
	done <- met
}

func race() {
	done := make(chan int)
	for who := 0; who < 4; who++ {
		go meet(who, done)
	}
	for who := 0; who < 4; who++ {
		<-done
	}
}

func forever() int {
	for {
	}
}

func bottom() int {
	text := strings.Repeat("x", 5000000)
	numbers := make([]int, 1000000)
	for n := range numbers {
		numbers[n] = n
	}
	cycle := &Ring{}
	cycle.next = cycle
	small := 7
	return small + len(text) // @bottom
}

func dive(depth int) int {
	if depth == 0 {
		return bottom()
	}
	return dive(depth-1) + 1
}

func main() {
	switch os.Args[1] {
	case "sum":
		total(5) // @total
	case "portrait":
		portrait(os.Args[2:])
	case "echo":
		echo()
	case "noise":
		noise()
	case "crash":
		crash(7)
	case "killed":
		syscall.Kill(os.Getpid(), syscall.SIGKILL)
	case "spin":
		spin()
	case "deadlock":
		deadlock()
	case "race":
		race()
	case "monsters":
		dive(5000)
	case "forever":
		forever()
	}
}

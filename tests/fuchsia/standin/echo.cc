// What the processes of device.py pretend to run.
int Twice(int n) {
  int doubled = n * 2;
  return doubled;
}

void Serve() {
  Point origin = {1, 2};
  int total = 0;
  for (int i = 0; i < 3; i++) {
    total += Twice(i);
    Log(total);
  }
}

int main() {
  WaitForClient();
  Serve();
  return EXIT_CODE;
}

TEST(Echo, Doubles) {
  int got = Twice(2);
  ASSERT_EQ(got, 5);
}

void Crash(Point* point) {
  point->x = 1;
}

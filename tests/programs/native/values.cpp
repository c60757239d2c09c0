#include <array>
#include <atomic>
#include <bitset>
#include <cassert>
#include <chrono>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <stack>
#include <stdexcept>
#include <string>
#include <tuple>
#include <unordered_map>
#include <variant>
#include <vector>

namespace shop {
enum class Size { Small, Large };
struct Named { std::string name; virtual ~Named() = default; };
struct Item : Named { int qty = 2; };
struct Point { int x, y; };

template <typename T> T twice(T n) {
    return n * 2;
}

struct Cart {
    std::vector<Point> points;
    int count(const std::string &why) const {
        return points.size(); // @method
    }
    std::string label(int n) const { return std::string(n, 'x'); } // @label
};
}

int counter = 11;
std::map<std::string, int> stock = {{"nut", 6}};

int values() {
    std::string text = "caf\xc3\xa9 \"x\"\n", empty;
    std::string_view view = "abc";
    std::vector<int> numbers = {1, 2, 3}, none, many(100000, 7);
    std::vector<std::string> words = {"a", "b"};
    std::vector<bool> flags = {true, false};
    std::array<int, 2> fixed = {4, 5};
    std::deque<int> queue = {1, 2};
    std::list<int> chain = {1, 2};
    std::set<int> unique = {2, 1};
    std::map<std::string, int> table = {{"a", 1}, {"b", 2}};
    std::unordered_map<int, std::string> hashed = {{1, "one"}};
    std::unordered_map<int, long double> aligned = {{1, 2.5}};
    std::stack<int> pile(queue);
    std::bitset<4> bits(5);
    std::optional<int> some = 5, nothing;
    std::variant<int, std::string> either = "right";
    std::pair<int, double> pair = {1, 0.1};
    std::tuple<int, char> tuple = {1, 'c'};
    auto owned = std::make_unique<shop::Point>(shop::Point{1, 2});
    auto shared = std::make_shared<int>(9);
    std::vector<std::shared_ptr<int>> owners = {shared};
    auto second = numbers.begin() + 1;
    std::chrono::milliseconds delay(5);
    std::atomic<int> tally = 4;
    std::mutex open, held;
    held.lock();
    std::function<int(int)> action = shop::twice<int>, unset;
    shop::Item item;
    item.name = "bolt";
    shop::Named *base = &item;
    const shop::Named &named = item;
    shop::Cart cart{{{1, 2}, {3, 4}}};
    const shop::Cart &reference = cart;
    shop::Size size = shop::Size::Large;
    float ratio = 0.1f;
    unsigned char byte = 200;
    char buffer[8] = "hi";
    int grid[2][2] = {{1, 2}, {3, 4}};
    int *null = nullptr;
    int n = 1, c = 2, list = 3;
    {
        int n = 10;
        counter += cart.count(text) + shop::twice(n); // @values
    }
    int later = 1;
    for (auto word : words) // @loop
        later++;
    cart.label(3);
    cart.label(4); // @again
    return later;
}

int parse(int code) {
    try {
        throw std::out_of_range("first"); // @caught
    } catch (const std::exception &error) {
        [&] {
            code += 0; // @lambda
        }();
    }
    throw std::runtime_error("bad input"); // @uncaught
}

int main(int argc, char **argv) {
    std::string scene = argv[1];
    if (scene == "throw") return parse(7);
    assert(scene != "assert"); // @assert
    return values();
}

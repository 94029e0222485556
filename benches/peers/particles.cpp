// A small molecular dynamics code in everyday C++: classes, containers, a sort and a virtual call.
// Most functions are inlined; those that remain range from nanoseconds to milliseconds.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <numeric>
#include <random>
#include <vector>

struct Vector {
    double x, y, z;
    Vector operator+(Vector o) const { return {x + o.x, y + o.y, z + o.z}; }
    Vector operator-(Vector o) const { return {x - o.x, y - o.y, z - o.z}; }
    Vector operator*(double s) const { return {x * s, y * s, z * s}; }
    double dot(Vector o) const { return x * o.x + y * o.y + z * o.z; }
};

struct Particle {
    Vector position, velocity, force;
    int cell;
};

struct Wall {
    virtual ~Wall() = default;
    virtual void act(Particle& particle, double side) const = 0;
};

struct Mirror : Wall {
    void act(Particle& p, double side) const override
    {
        for (auto axis : {&Vector::x, &Vector::y, &Vector::z})
            if (p.position.*axis < 0 || p.position.*axis > side)
                p.velocity.*axis = std::copysign(p.velocity.*axis, side / 2 - p.position.*axis);
    }
};

struct Drag : Wall {
    void act(Particle& p, double side) const override
    {
        p.velocity = p.velocity * (1 - 0.01 * std::exp(-p.position.z / side));
    }
};

// As a kernel in another file would be, it is not inlined.
__attribute__((noinline)) Vector push_from(const Particle* first, const Particle* last, Vector at)
{
    Vector sum{};
    for (; first != last; ++first) {
        Vector apart = at - first->position;
        double overlap = std::max(0.0, 1 - apart.dot(apart));
        sum = sum + apart * (overlap * overlap / std::sqrt(apart.dot(apart) + 0.01));
    }
    return sum;
}

class Box {
    int side;
    std::vector<Particle> particles;
    std::vector<int> starts;
    std::vector<std::unique_ptr<Wall>> walls;

    int along(double coordinate) const { return std::clamp(int(coordinate), 0, side - 1); }
    int cell(int x, int y, int z) const { return (z * side + y) * side + x; }

public:
    explicit Box(int side) : side(side), particles(6 * side * side * side)
    {
        std::mt19937 random(1);
        std::uniform_real_distribution<double> anywhere(0, side);
        for (auto& p : particles)
            p.position = {anywhere(random), anywhere(random), anywhere(random)};
        walls.push_back(std::make_unique<Mirror>());
        walls.push_back(std::make_unique<Drag>());
    }

    void sort_into_cells()
    {
        for (auto& p : particles)
            p.cell = cell(along(p.position.x), along(p.position.y), along(p.position.z));
        std::sort(particles.begin(), particles.end(), [](auto& a, auto& b) { return a.cell < b.cell; });
        starts.assign(side * side * side + 1, 0);
        for (auto& p : particles)
            starts[p.cell + 1]++;
        std::partial_sum(starts.begin(), starts.end(), starts.begin());
    }

    void find_forces()
    {
        for (auto& p : particles) {
            Vector at = p.position;
            p.force = {};
            for (int z = along(at.z - 1); z <= along(at.z + 1); z++)
                for (int y = along(at.y - 1); y <= along(at.y + 1); y++) {
                    int first = starts[cell(along(at.x - 1), y, z)], last = starts[cell(along(at.x + 1), y, z) + 1];
                    p.force = p.force + push_from(particles.data() + first, particles.data() + last, at);
                }
        }
    }

    double advance(double step)
    {
        double energy = 0;
        for (auto& p : particles) {
            p.velocity = p.velocity + p.force * step;
            p.position = p.position + p.velocity * step;
            for (auto& wall : walls)
                wall->act(p, side);
            energy += p.velocity.dot(p.velocity) / 2;
        }
        return energy;
    }
};

int main(int count, char** words)
{
    Box box(count > 1 ? std::atoi(words[1]) : 12);
    double energy = 0;
    for (int step = 0; step < 50; step++) {
        box.sort_into_cells();
        box.find_forces();
        energy = box.advance(0.02);
    }
    std::printf("%g\n", energy);
}

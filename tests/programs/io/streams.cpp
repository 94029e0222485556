#include <filesystem>
#include <fstream>
#include <iostream>

int main()
{
    std::ofstream("numbers") << std::string(20000, '7') << ' ' << 42 << '\n';
    std::filesystem::copy_file("numbers", "copy");
    std::string digits;
    int number;
    std::ifstream("copy") >> digits >> number;
    std::cout << digits.size() << ' ' << number << std::endl;
}

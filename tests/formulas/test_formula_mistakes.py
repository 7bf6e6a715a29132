"""A mistake in a formula stops its build with a message, and never changes a result in silence."""

import os
import shlex
import subprocess

import pytest

from launch import ROOT

TEMPLATE = "template <class Real>"
FACTOR = f"{TEMPLATE} static Real factor(Real x, Real a) {{ return x * a; }}"
PRIOR = "Real prior(Real a) { return a; }"


def compiler_errors(members):
    source = f"""
        #include <prodstream/formula.hpp>
        struct F {{
          static constexpr const char* name = "f";
          static constexpr std::array parameters{{"a"}};
          {members}
        }};
        int main(int argc, char** argv) {{ return prodstream::run_model<F>(argc, argv); }}"""
    line = [*shlex.split(os.environ.get("CXX", "c++")), "-std=c++20", "-fsyntax-only", "-w"]
    line += [f"-I{ROOT / 'include'}", "-xc++", "-"]
    return subprocess.run(line, input=source, capture_output=True, text=True, check=False).stderr


def test_a_sound_formula_compiles():
    assert compiler_errors(f"{FACTOR} {TEMPLATE} static {PRIOR}") == ""


@pytest.mark.parametrize(
    ("member", "advice"),
    [
        (f"{TEMPLATE} {PRIOR}", "static Real prior"),
        ("static double prior(double a) { return a; }", "static Real prior"),
        (f"{TEMPLATE} static Real log_prior(Real a) {{ return a; }}", "name it prior"),
        (
            f"{TEMPLATE} auto prepare_state(Real a) {{ return std::array{{a}}; }}",
            "auto prepare_state",
        ),
        ("static double prepare_row(double x) { return x; }", "auto prepare_row"),
        ("const char* objection(double) { return nullptr; }", "static const char* objection"),
        ("private: static constexpr auto op = prodstream::Op::sum;", "must be public"),
        ('static constexpr std::array columns{"x", "y"};', "each column, the values of"),
        ('static constexpr std::array outputs{"a", "b"};', "one factor for each output"),
        (f"{TEMPLATE} static Real prior(Real a) {{ return any(a > 0) ? a : 1; }}", "write select"),
        (f"{TEMPLATE} static Real prior(Real a) {{ return a > 0 ? a : 1; }}", "write select"),
    ],
)
def test_a_member_that_cannot_be_used_is_refused(member, advice):
    lines = compiler_errors(f"{FACTOR} {member}").splitlines()
    assert any("error" in line and advice in line for line in lines)

//! Writes the workload's functions in C and Fortran, for `benches/peers/pairs.c` to call.

/// The interface that the functions are marked with.
#[derive(Clone, Copy, PartialEq)]
pub enum Marks {
    None,
    C,
    Fortran,
    Caliper,
}

/// The source of `set_up`, `parents`, and each parent and child.
pub fn source(marks: Marks, variant: &str) -> String {
    let is_fortran = marks == Marks::Fortran;
    let function = |name: &str, body: &str| match is_fortran {
        true => format!(
            "subroutine {name}(value) bind(c)\ninteger, value :: value\n{body}end subroutine\n"
        ),
        false => format!("void {name}(int value)\n{{\n{body}}}\n"),
    };
    let calls = |family: &str, count: u32| -> String {
        let call = |number| match is_fortran {
            true => format!("call {family}{number}(value)\n"),
            false => format!("{family}{number}(value);\n"),
        };
        (0..count).map(call).collect()
    };
    let mut source = String::from(match marks {
        Marks::None => "",
        Marks::Caliper => "#include <caliper/cali.h>\n",
        Marks::C => "#include <scorep/SCOREP_User.h>\nSCOREP_USER_METRIC_GLOBAL(amount)\n",
        Marks::Fortran => {
            "#include \"scorep/SCOREP_User.inc\"\n\
             module workload\nSCOREP_USER_METRIC_LOCAL(amount)\ncontains\n"
        }
    });
    for (family, count, body) in [
        ("child", 32, String::new()),
        ("parent", 16, calls("child", 32)),
    ] {
        for name in (0..count).map(|number| format!("{family}{number}")) {
            source += &function(&name, &marked(marks, variant, &name, &body));
        }
    }
    source += &function("parents", &calls("parent", 16));
    let set_up = match variant {
        "metric" => {
            "SCOREP_USER_METRIC_INIT(amount, \"amount\", \"\", SCOREP_USER_METRIC_TYPE_INT64, \
             SCOREP_USER_METRIC_CONTEXT_CALLPATH)\n"
        }
        // Caliper can crash when two threads make their first marks at once.
        _ if marks == Marks::Caliper => "cali_init();\n",
        _ => "",
    };
    source += &function("set_up", set_up);
    source + if is_fortran { "end module\n" } else { "" }
}

fn marked(marks: Marks, variant: &str, name: &str, body: &str) -> String {
    let kind = "SCOREP_USER_REGION_TYPE_FUNCTION";
    let (declaration, inside) = match (marks, variant) {
        (Marks::None, _) => return format!("__asm__ volatile(\"\");\n{body}"),
        (Marks::Caliper, _) => {
            return format!("CALI_MARK_BEGIN(\"{name}\");\n{body}CALI_MARK_END(\"{name}\");\n");
        }
        (_, "named") => {
            return format!(
                "SCOREP_USER_REGION_BY_NAME_BEGIN(\"{name}\", {kind})\n\
                 {body}SCOREP_USER_REGION_BY_NAME_END(\"{name}\")\n"
            );
        }
        (Marks::Fortran, "parameter") => (
            "SCOREP_USER_PARAMETER_DEFINE(p)\n",
            "SCOREP_USER_PARAMETER_INT64(p, \"value\", value)\n",
        ),
        (_, "parameter") => ("", "SCOREP_USER_PARAMETER_INT64(\"value\", value)\n"),
        (_, "metric") => ("", "SCOREP_USER_METRIC_INT64(amount, value)\n"),
        _ => ("", ""),
    };
    format!(
        "SCOREP_USER_REGION_DEFINE(region)\n{declaration}\
         SCOREP_USER_REGION_BEGIN(region, \"{name}\", {kind})\n\
         {inside}{body}SCOREP_USER_REGION_END(region)\n"
    )
}

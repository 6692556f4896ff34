//! No diagnostic, and no listing of config, shows a secret.

use crate::support::Project;

const DECLARED: &str = "name: shop
config:
  pin: {type: string, secret: true}
  size: {type: integer, default: 1}
outputs: {a: '${pin}'}
";

#[track_caller]
fn assert_quiet(project: &Project) {
    for command in [&["validate"][..], &["config", "list"], &["config", "set", "size", "2"]] {
        project.run(command).never_says("HUSH");
    }
}

#[test]
fn no_damage_to_a_config_file_shows_a_secret() {
    let project = Project::new(DECLARED);
    for file in [
        "config:\n  shop:pin: HUSH: HUSH\n",
        "config:\n  shop:pin: \"HUSH\n  size: 1\n",
        "config:\n  shop:pin: 'a'HUSH\n",
        "config:\n  shop:pin: a\n    HUSH: b\n",
        "config:\n  shop:pin: |\n    a\n    b\n    c\n HUSH\n",
        "config:\n\tshop:pin: HUSH\n",
        "config:\n  shop:pin HUSH\n",
        "config:\n  shop:pin:HUSH\n  size: 1\n",
        "config:\n  shop:pin: !HUSH\n",
        "config:\n  shop:pin: *HUSH\n",
        "config:\n  shop:pin: {HUSH, HUSH}\n",
        "config:\n  size: 1\n  shop:pin: &HUSH a #HUSH\n  size: 2\n",
        "config:\n  pin: HUSH\n  shop:pin: HUSH\n",
        "config:\n  shop:pni: HUSH\n",
        "config:\n  former:pin: HUSH\n",
        "config:\nshop:pin: HUSH\n",
        "confg: {shop:pin: HUSH}\n",
        "{config: {size: many, pin: HUSH}, environment: [a]}",
        "- pin: HUSH\n",
        "pin=HUSH\n",
    ] {
        println!("{file}");
        project.write("Pulumi.dev.yaml", file);
        project.run(&["validate"]).failure();
        assert_quiet(&project);
    }
    project.write("Pulumi.dev.yaml", "config:\n  size: many\n  shop:pin: a: b\n");
    project.run(&["validate"]).failure().says("shop:pin: **").says("Pulumi.dev.yaml:3:");
}

#[test]
fn no_damage_to_a_stack_file_shows_a_secret() {
    for stack in [
        "config:\n  pin:\n    default: HUSH: a\n    type: string\n    description: a\n    secret: true\n",
        "config:\n  pin: {secret: true, defalt: HUSH}\n",
        "config:\n  pin: {secert: true, default: HUSH}\n",
        "config:\n  pin: {secret: true, default: a,HUSH}\n",
        "config:\n  pin:\n    secret: true\n    default: !HUSH\n",
        "config:\n  pin:\n    secret: true\n    type: integer\n    default: a #HUSH\n",
        "config:\n  azure-native:clientSecret: {valeu: HUSH}\noutputs: {a: '${b}'}",
        "{runtime: go, config: {pin: {secret: true, default: HUSH}}}",
        "variables:\n  a:\n    fn::secret: a${HUSH}\n",
        "variables:\n  a: HUSH: b\n\n\n\n  c: {fn::secret: '${a}'}\n",
    ] {
        println!("{stack}");
        let project = Project::new(stack);
        project.run(&["validate"]).failure();
        assert_quiet(&project);
    }
}

#[test]
fn config_masks_a_credential_and_a_secret_that_is_read_under_another_name() {
    let project = Project::new("config:\n  pin: {secret: true, name: code}\n");
    let file = "config:
  code: HUSH
  azure:clientCertificatePassword: HUSH
  azure-native:oidcTokn: HUSH
  azuread:clientSecret: HUSH
  azure-native:oidcTokenFilePath: token.txt
";
    project.write("Pulumi.dev.yaml", file);
    project.run(&["config", "list"]).success().never_says("HUSH").says("token.txt");
    project.run(&["config", "list", "--json"]).success().never_says("HUSH");
    let get = ["config", "get", "azure:clientCertificatePassword", "--show-secrets"];
    project.run(&get[..3]).success().never_says("HUSH");
    project.run(&get).success().says("HUSH");
    project.run(&["config", "set", "azure:clientSecret", "a"]).failure().says("pass --secret");
}

#[cfg(unix)]
#[test]
fn a_secret_that_is_typed_is_not_echoed_and_ends_at_enter() {
    use std::fs::File;
    use std::io::{Read, Write};
    use std::time::{Duration, Instant};

    use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
    use rustix::termios::{LocalModes, tcgetattr};

    let mut project = Project::new(DECLARED);
    project.set_variable("CAIRN_PASSPHRASE", "any");
    let mut keyboard = File::from(openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap());
    grantpt(&keyboard).and_then(|()| unlockpt(&keyboard)).unwrap();
    let name = ptsname(&keyboard, Vec::new()).unwrap().into_string().unwrap();
    let terminal = || File::options().read(true).write(true).open(&name).unwrap();
    let set = ["config", "set", "--secret", "pin"];
    let mut run = project.command(&set).stdin(terminal()).stderr(terminal()).spawn().unwrap();

    let started = Instant::now();
    let echoes = || tcgetattr(&keyboard).unwrap().local_modes.contains(LocalModes::ECHO);
    while echoes() && started.elapsed() < Duration::from_secs(30) {
        std::thread::sleep(Duration::from_millis(5));
    }
    keyboard.write_all(b"HUSH\n").unwrap();
    assert!(run.wait().unwrap().success());
    let mut screen = [0; 1024];
    let length = keyboard.read(&mut screen).unwrap();
    let screen = String::from_utf8_lossy(&screen[..length]);
    assert!(screen.contains("hidden") && !screen.contains("HUSH"), "{screen}");
    assert_eq!(project.run(&["config", "get", "pin", "--show-secrets"]).success().stdout, "HUSH\n");
}

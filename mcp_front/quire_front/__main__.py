from quire_front.cli.main import quire

if __name__ == "__main__":
    quire()

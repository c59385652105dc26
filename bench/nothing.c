/* The least time that any process can take. */
int main(void)
{
    return 0;
}
